"""Slake's cloth in Maya.

`timeline` and `cloth` hold all the behaviour, and know nothing of Maya. The node in `plug-ins` only copies values
between them and Maya, and `menu` wires a node up.
"""
