"""Write the commands' help into docs/using/cli.md. Run it with `make docs`."""

from pathlib import Path

import typer

from esdocimg.cli.app import COMMANDS, build

PAGE = Path(__file__).parents[2] / "docs/using/cli.md"
MARKER = "<!-- The rest is generated from the commands' help by `make docs`. -->\n"
SHARED = "Every command but `demo` and `diff` takes these. `copy` has its two arguments in place of `--store`."


def generated():
    """The page as it should be."""
    commands = typer.main.get_command(build()).commands
    shared = {parameter.name for parameter in commands["status"].params} - {"as_json"}
    sections = ["## Store options", SHARED, _table(p for p in commands["status"].params if p.name in shared)]
    for name in COMMANDS:
        command = commands[name]
        prose, _, examples = command.help.partition("\b\n")
        arguments = [parameter.metavar for parameter in command.params if parameter.param_type_name == "argument"]
        sections += [
            f"## `{' '.join(['esdocimg', name, *arguments])}`",
            prose.strip(),
            "\n".join(["```sh", *(line.strip() for line in examples.splitlines()[1:]), "```"]),
            _table(parameter for parameter in command.params if parameter.name not in shared),
        ]
    return PAGE.read_text("utf-8").partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(sections) + "\n"


def _table(parameters):
    return "\n".join(["| Argument or option | Meaning |", "| --- | --- |", *map(_row, parameters)])


def _row(parameter):
    shown = parameter.get_help_record(typer.Context(typer.core.TyperCommand("")))[0]
    value = parameter.metavar or shown.partition("<")[2].rstrip(">").replace("|", "\\|")
    usage = value if parameter.param_type_name == "argument" else f"{parameter.opts[0]} {value}".strip()
    default = f" [default: {parameter.default}]" if parameter.show_default else ""
    return f"| `{usage}` | {parameter.help}{default} |"


if __name__ == "__main__":
    PAGE.write_text(generated(), "utf-8")
