"""Follows docs/tutorial.md word for word. In its output, a line `...` stands for any lines."""

import os
import re
import subprocess
from pathlib import Path

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def steps():
    for block in re.findall(r"```console\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = step.partition("\n")
            yield command, output


def test_every_command_prints_what_the_tutorial_shows(program, tmp_path):
    environment = {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}
    assert len(list(steps())) >= 8
    for command, shown in steps():
        ran = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (ran.returncode, ran.stderr) == (0, ""), command
        pattern = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
        assert re.fullmatch(pattern, ran.stdout), f"{command} prints:\n{ran.stdout}"
