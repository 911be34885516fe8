"""What is known of one destination."""

import msgspec


class Guide(msgspec.Struct, omit_defaults=True):
    """It has a text, or a list of features, or both."""

    city: str
    text: str = ""
    features: list[str] = []
    aliases: list[str] = []  # other names that people type

    @property
    def short_name(self) -> str:
        """Ithaca, for "Ithaca (New York)"."""
        return self.city.partition(" (")[0]

    @property
    def prose(self) -> str:
        return self.text or ", ".join(self.features)
