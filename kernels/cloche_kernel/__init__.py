"""The Python kernel. It needs Python 3.8, and uses other libraries once a cell has imported them."""
