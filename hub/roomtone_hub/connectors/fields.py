"""What the models of outside services' devices have in common."""

from typing import Annotated

from pydantic import Field

Text = Annotated[str, Field(max_length=1000)]  # measuring it refuses broken Unicode too
