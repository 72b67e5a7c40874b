"""The `tidl-regress` command. Each module in commands/ is one subcommand, imported only when it is used."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
import typer.core
import typer.main

from tidl_regress.cli import commands
from tidl_regress.errors import FORESEEN, cause_of
from tidl_regress.text import printable


class _Commands(typer.core.TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # typer imports pydantic even to see that --help is absent, which doubles triage's run.
        if not args or args[0].startswith("-"):
            return super().parse_args(ctx, args)
        ctx._protected_args, ctx.args = args[:1], args[1:]
        return args[1:]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = typer.main.get_command(importlib.import_module(f"{commands.__name__}.{cmd_name}").app)
        command.name = cmd_name
        return command

    def invoke(self, ctx: Any) -> Any:
        """Output is flushed here, where a closed pipe or a full disk can still set the exit status."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _drop_output()
            raise typer.Exit(128 + signal.SIGPIPE) from None  # typer's own 1 would read as a finding


app = commands.new_app(
    cls=_Commands, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tidl-regress {version('tidl-regress')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Regression suite and known-issues base for TIDL. Nothing leaves your machine."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit: 2 for bad input or set-up."""
    # Modules and graphs are many objects that stay alive; searching them for cycles cost a scan a quarter.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name need not fit the terminal's encoding
    try:
        app(arguments, prog_name="tidl-regress")
    except FORESEEN as error:
        print(f"tidl-regress: {printable(cause_of(error))}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        sys.exit(2)
    except SystemExit as ending:
        if arguments is None and sys.argv[1:2] == ["scan"] and ending.code in (0, 1):
            # Taking the modules apart is a twentieth of a scan, whose output `invoke` has flushed.
            atexit.register(os._exit, ending.code)
        raise


def _drop_output() -> None:
    """Python would try to write the rest as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
