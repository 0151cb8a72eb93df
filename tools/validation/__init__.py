"""The cases of docs/validation.md, a module for each of its sections."""
