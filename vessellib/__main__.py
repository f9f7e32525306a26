"""`python -m vessellib`, for when the `vessellib` script is not on the PATH."""

from vessellib.cli import main

main()
