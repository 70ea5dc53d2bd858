"""The Help menu's pages."""

from importlib.metadata import version

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from pabm_studio.common.messages import show_message

_GUIDE = """
### A run
A run is a chain of forecasts. During the **warm-up** the agents follow the data. At each **origin** the
model is refitted and the agents are reset to the evidence; until the next, it reads nothing. After the last
evidence the run is **free**: that is the real forecast.

### The graph
Each dot is an agent, and each disc a **cluster** of agents that behave alike. A ring marks the cluster's
**anchor**, its most typical member. A halo marks an agent that changed state today. Click one to see why.

### The plots
The run is simulated many times over, as **replicates**. A line is their median, and the bands hold 50% and
90% of them; dots are the data. The graph shows the first replicate. Scroll to zoom, double-click to see all
days, click to go to a day, and right-click to save or copy.

### Hazards and fusion
A **hazard** is the daily probability of a change of state. The **symbolic** pathway reasons about it, with
rules or a language model, and the **neural** pathway learns it from recent days. **Fusion** weighs the two by
how well each has done.

### Keys
**Space** runs and pauses. **Left** and **Right** move a day, and **Home** and **End** go to either end.
**Ctrl+F** finds an agent, and **Esc** lets go of it. In the graph, **+**, **-** and **0** zoom.
"""


def show_guide(parent: QWidget) -> None:
    dialog, page = QDialog(parent), QTextBrowser()
    dialog.setWindowTitle("Reading the window")
    page.document().setDocumentMargin(14)
    page.setMarkdown(_GUIDE)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(page)
    column.addWidget(buttons)
    dialog.finished.connect(dialog.deleteLater)
    dialog.resize(620, 560)
    dialog.show()


def show_about(parent: QWidget) -> None:
    show_message(
        parent,
        "About",
        f"PhysicsAgentABM Studio {version('physicsagent-abm')}\n\n"
        "Agent-based forecasts of outbreaks, markets and attention, "
        "from fused symbolic and neural hazards.\n\n"
        "Free software under the MIT licence. Built with Qt for Python (LGPL) and pyqtgraph.",
    )
