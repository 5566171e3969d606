"""The version of the files that recbench stores: results folders and model files alike."""

from recbench.core.errors import InputError

FORMAT = 2


def require_readable(found: int) -> None:
    """Earlier formats are migrated when they are read. Later ones cannot be."""
    if found > FORMAT:
        raise InputError(
            f"this has format {found}, and this recbench reads up to {FORMAT}. Upgrade recbench."
        )
