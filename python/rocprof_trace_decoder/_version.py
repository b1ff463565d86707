"""The release of AMD's decoder whose interface this package has."""

from wavelens._native import INTERFACE_VERSION

__version__: str = INTERFACE_VERSION
