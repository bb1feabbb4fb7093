"""The type of a numpy array. Import it under TYPE_CHECKING, since a search never loads numpy."""

from typing import Any

from numpy.typing import NDArray

Matrix = NDArray[Any]
