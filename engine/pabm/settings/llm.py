"""Settings of the language model behind the symbolic pathway."""

from pabm.settings.section import Section


class LlmSettings(Section):
    base_url: str = ""
    """Address of an OpenAI-compatible server."""
    model: str = ""
    """The model's name on that server."""
