"""Width, colour and completions."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios


def on_terminal(program, folder, columns, *arguments, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    environment = {"TERM": "xterm", **variables}
    with subprocess.Popen([program, *arguments], cwd=folder, env=environment, stdout=theirs, stderr=subprocess.PIPE):
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                output += chunk
        except OSError:
            pass
    return output.decode().replace("\r\n", "\n")


def test_colour_marks_verdicts_but_not_in_a_pipe_or_with_no_color(program, wavelens, runs):
    assert "\x1b[32m\x1b[1mFaster" in on_terminal(program, runs, 200, "diff", "before", "after")
    assert "\x1b[31m\x1b[1mSlower" in on_terminal(program, runs, 200, "diff", "after", "before")
    piped = wavelens("diff", "before", "after").stdout
    assert "\x1b" not in piped
    assert on_terminal(program, runs, 200, "diff", "before", "after", NO_COLOR="1") == piped
    for form in ("--json", "--markdown"):
        assert "\x1b" not in on_terminal(program, runs, 200, "diff", "before", "after", form)


def table_after(title, text):
    return text.partition(title)[2].partition("\n\n")[0].splitlines()[1:]


def test_tables_fit_the_width_and_lose_no_number(program, wavelens, runs):
    title = "Instructions on the path"
    wide = table_after(title, wavelens("explain", "before").stdout)
    narrow = table_after(title, on_terminal(program, runs, 80, "explain", "before", NO_COLOR="1"))
    assert max(map(len, wide)) > 100
    assert max(map(len, narrow)) <= 80
    numbers = [re.findall(r"[\d.,]+%|0x\w+|\d+,\d+", "\n".join(table)) for table in (wide, narrow)]
    assert numbers[0] == numbers[1] != []


def test_bash_completes_commands_and_flags(wavelens):
    script = wavelens("completions", "bash").stdout
    for words, expected in (("wavelens expl", "explain"), ("wavelens explain --wha", "--what-if")):
        *_, previous, last = words.split()
        call = f"COMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}; _wavelens wavelens {last} {previous}"
        completed = subprocess.check_output(["bash", "-c", f"{script}\n{call}; echo $COMPREPLY"], text=True)
        assert completed.strip() == expected
    assert "#compdef wavelens" in wavelens("completions", "zsh").stdout
