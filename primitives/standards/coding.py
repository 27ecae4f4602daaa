"""What an attribute of concept ids takes, and the attributes that its source column fills besides."""

from pydantic import BaseModel, ConfigDict

NO_CONCEPT = "0"


class Coding(BaseModel):
    """Where the attribute lists no values, its concepts are the standard ones of an Athena vocabulary."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    domains: tuple[str, ...] = ()
    """Those that its concepts may be of. With none, any."""
    source_value: str
    """The attribute that gets the source's own text."""
    source_concept: str | None = None
    """The attribute that gets the concept of the source's own code."""
    domain: str | None = None
    """The attribute that gets the concept's domain, or else its last value. With it, a code may make several rows."""
    value: str | None = None
    """The attribute that gets the concept which the code `Maps to value`."""
    named_by: str | None = None
    """The attribute whose column says in words what each code means."""

    @property
    def companions(self) -> dict[str, str]:
        """Their attributes, by the names of the fields here."""
        return self.model_dump(include={"source_value", "source_concept", "domain", "value"}, exclude_none=True)
