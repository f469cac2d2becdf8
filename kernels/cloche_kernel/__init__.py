"""The Python kernel. It uses another library only once a cell has imported it."""
