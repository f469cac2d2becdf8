"""The host side of scripts/vm. The guest side is in ../guest."""
