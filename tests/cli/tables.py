"""The option, key and column tables, read from the source."""

import re

import harness


def _source(path):
    return (harness.SOURCE / "src" / path).read_text()


def options():
    """Each option's letter, or "", and its name."""
    return re.findall(r"\tOPTION\((?:'(.)'|0), \"([\w-]+)\"", _source("cli/option_table.c"))


def keys():
    """Each binding's key names and help."""
    return re.findall(r'^\t\{ "([^"]+)",\s+N_\("([^"]+)"\)', _source("tui/keys.c"), re.M)


def columns():
    """Each column's key, heading and help."""
    row = r'^\t(?:IDENTITY|FIGURE)\("?(\w+)"?, "([^"]+)".*?N_\("([^"]+)"\)'
    return re.findall(row, _source("model/column_table.c"), re.M | re.S)
