"""Settings of the clustering stage."""

from pydantic import Field

from pabm.settings.section import Section


class AnchorSettings(Section):
    clusters: int | None = Field(default=None, ge=1, le=32)
    """How many clusters to form. Left out, the domain's usual number."""
