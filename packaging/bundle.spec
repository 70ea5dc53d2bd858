# One folder with two programs, pabm-studio and pabm. docs/install.md has the commands.
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

here = Path(SPECPATH)
root = here.parent
sources = [root / name for name in ("cli", "datasets", "engine", "resources", "studio")]

modules, datas = [], copy_metadata("physicsagent-abm")
# Without this table, SciPy only prints a complaint, and every replicate gets the same shock.
datas += collect_data_files("scipy.stats", includes=["_sobol_direction_numbers.npz"])
for source in sources:
    for path in source.rglob("*.*"):
        inside = path.relative_to(source)
        if {"__pycache__", "pretraining"} & set(inside.parts):
            continue
        if path.suffix != ".py":
            datas.append((str(path), str(inside.parent)))
        elif path.stem != "__main__":
            modules.append(".".join(inside.with_suffix("").parts).removesuffix(".__init__"))

analysis = Analysis(
    [str(here / "launcher.py")],
    pathex=[str(folder) for folder in (here, *sources)],
    hiddenimports=modules,
    datas=datas,
    hookspath=[str(here / "hooks")],
    hooksconfig={"matplotlib": {"backends": ["Agg", "QtAgg", "svg", "pdf"]}},
    excludes=["dask", "distributed", "hypothesis", "mypy", "pytest", "tkinter"],
)
archive = PYZ(analysis.pure)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=name == "pabm")
    for name in ("pabm-studio", "pabm")
]
folder = Path(COLLECT(*programs, analysis.binaries, analysis.datas, name="pabm-studio").name)

shutil.copy(root / "LICENSE", folder)
if sys.platform == "linux":
    shutil.copytree(here / "linux", folder / "desktop")
    shutil.copy(root / "resources/pabm_resources/icons/studio.svg", folder / "desktop/pabm-studio.svg")
