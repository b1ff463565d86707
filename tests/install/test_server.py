"""`wavelens-mcp` from the wheel, installed away from the checkout and driven by the official client."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

KERNEL_TRACE = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,{},100,200\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A virtual environment, the folder `served` with two runs, and the folder `private` beside it."""
    home = tmp_path_factory.mktemp("server")
    wheel = Path(os.environ["WAVELENS_WHEEL"]).resolve()
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    subprocess.run([home / "venv/bin/pip", "install", "--quiet", f"{wheel}[mcp]"], check=True)
    for folder, *options in (["served/before"], ["served/after", "--edited"], ["private/run"]):
        subprocess.run([home / "venv/bin/wavelens", "demo", "-o", home / folder, *options], check=True)
    for folder, kernel in (("served/tables", "open_kernel"), ("private", "secret_kernel")):
        (home / folder).mkdir(exist_ok=True)
        (home / folder / "1_kernel_trace.csv").write_text(KERNEL_TRACE.format(kernel))
    (home / "served/linked").symlink_to(home / "private")
    (home / "served/tables/2_kernel_trace.csv").symlink_to(home / "private/1_kernel_trace.csv")
    return home


def converse(home, *calls):
    """The tools, and the result of each call."""

    async def run():
        server = StdioServerParameters(command=str(home / "venv/bin/wavelens-mcp"), args=["served"], cwd=home)
        async with Client(server) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    return asyncio.run(run())


def test_the_loop_of_explain_and_diff(home):
    files = sorted(home.glob("served/**/*"))
    tools, (explained, compared, timed) = converse(
        home,
        ("explain", {"paths": ["before"], "what_if": ["global_load@latency=0.5"]}),
        ("diff", {"before": "before", "after": str(home / "served/after")}),
        ("timeline", {"paths": ["tables"], "start": "0ns", "whole": True}),
    )
    assert {"summary", "explain", "diff", "rank", "metrics", "timeline"} <= {tool.name for tool in tools}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert explained.structured_content["verdict"].startswith("The limit is vector memory")
    assert explained.structured_content["critical_path"]["what_if"][0]["gain"] > 0.1
    assert compared.structured_content["pairs"][0]["verdict"]["outcome"] == "faster"
    assert timed.structured_content["gpus"][0]["busy_ns"] == 100
    assert sorted(home.glob("served/**/*")) == files


def test_every_tool_reaches_its_command(home):
    calls = [(name, {"paths": ["tables"]}) for name in ("summary", "metrics", "kernels", "counters", "check")]
    calls += [("verify", {"paths": ["before"]}), ("rank", {"paths": ["before", "after"]})]
    _, results = converse(home, *calls, ("disasm", {"path": "before", "only_list": True}))
    for result in results[:-1]:
        assert result.structured_content["schema"] == 1, result
    assert results[-1].is_error and "holds no code object" in results[-1].content[0].text


def test_nothing_outside_its_folders_is_read(home):
    outside = [str(home / "private"), "../private/run", "linked", "linked/1_kernel_trace.csv", "../missing"]
    _, results = converse(
        home,
        *(("summary", {"paths": [path]}) for path in outside),
        ("diff", {"before": "before", "after": "../private/run"}),
        ("verify", {"paths": ["../private/*"]}),
        ("summary", {"paths": ["--within=/", "../private"]}),
        ("kernels", {"paths": ["."]}),
    )
    for result in results[:-3]:
        assert result.is_error and "outside the folders" in result.content[0].text, result
    assert results[-3].content[0].text.endswith("no file matches ../private/*")
    assert results[-2].is_error
    text = results[-1].content[0].text
    assert "open_kernel" in text and "secret_kernel" not in text
