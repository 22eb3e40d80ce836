import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A part of the policy. Every key is optional, and an unknown one is an error."""
