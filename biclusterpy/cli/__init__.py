"""The command line. Only the command that runs imports anything heavy, so that help is quick."""

from biclusterpy.cli._app import main

__all__ = ["main"]
