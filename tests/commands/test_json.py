"""Real output against `wavelens schema`, and the size of brief answers."""

import json

import jsonschema
import pytest

LIMIT = 16_000
GENERATED = """demo -o third
summary before
explain before --around 0x1994 --what-if global_load@latency=0.5
explain before/stats_ui_output_agent_1_dispatch_1.csv
verify before
decode before -o out
diff before after --fail-above 2
diff before after --tables
diff before after --exact
rank before after missing
report before
timeline before
kernels before
counters before
counters before --per-dispatch
counters before --cell 1,1
metrics before --gpu MI300X --describe l2_hit_percent
metrics --list
metrics --plan MI300X
check before
export before --format csv -o tidy
export before --format perfetto -o run.pftrace"""
REAL = """summary traces tables
explain traces/gfx950_hipkittens_torch
explain traces/gfx950_wave_gemm_32se
explain traces/gfx1200_tinygrad_custom_wmma_simple_5dea1dc
verify traces/gfx950_hipkittens_torch
diff traces/gfx950_aiter_skinny_M128_hack0 traces/gfx950_aiter_skinny_M128_hack1
diff metrics/lds_conflict metrics/lds_no_conflict
rank metrics/lds_conflict metrics/lds_no_conflict
metrics tables metrics
timeline tables pytorch
kernels pytorch --by operator
check tables"""


def closed(schema):
    """The schema with every object closed, so that a key which it lacks fails too."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    if "properties" in schema:
        result["properties"] = {name: closed_value(part) for name, part in schema["properties"].items()}
    if "$defs" in schema:
        result["$defs"] = {name: closed(part) for name, part in schema["$defs"].items()}
    if "items" in schema:
        result["items"] = closed_value(schema["items"])
    for keyword in schema.keys() & {"anyOf", "oneOf", "allOf"}:
        result[keyword] = closed(schema[keyword])
    return result


def closed_value(schema):
    return {**closed(schema), "unevaluatedProperties": False} if isinstance(schema, dict) else schema


def shortened(value):
    """Checking many thousands of rows would take minutes."""
    if isinstance(value, list):
        return [shortened(entry) for entry in (value if len(value) <= 40 else value[:: len(value) // 20])]
    return {key: shortened(entry) for key, entry in value.items()} if isinstance(value, dict) else value


def check(wavelens, line, **where):
    for form in ("--json", "--brief"):
        schema = json.loads(wavelens("schema", line.split()[0], form).stdout)
        ran = wavelens(*line.split(), form, **where)
        assert ran.stdout, f"{line}: {ran.stderr}"
        errors = jsonschema.Draft202012Validator(closed_value(schema)).iter_errors(shortened(json.loads(ran.stdout)))
        error = jsonschema.exceptions.best_match(errors)
        assert error is None, f"{line} {form}: {error.json_path}: {error.message[-200:]}"
        assert form == "--json" or len(ran.stdout.encode()) < LIMIT, line


def test_every_commands_output_fits_its_schema(wavelens, runs):
    for line in GENERATED.splitlines():
        check(wavelens, line)


@pytest.mark.parametrize("line", REAL.splitlines())
def test_output_on_real_captures_fits_its_schema(wavelens, corpus, line):
    check(wavelens, line, cwd=corpus)


def test_a_schema_is_valid_and_refuses_what_is_wrong(wavelens, runs):
    schema = json.loads(wavelens("schema", "explain").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    answer = json.loads(wavelens("explain", "before", "--json").stdout)
    validator = jsonschema.Draft202012Validator(closed_value(schema))
    without_findings = {key: value for key, value in answer.items() if key != "findings"}
    for wrong in ({**answer, "cost": "1"}, {**answer, "trust_verdict": "fine"}, {**answer, "x": 1}, without_findings):
        assert not validator.is_valid(wrong)
    assert wavelens("schema", "nothing").returncode == 2


def test_a_brief_answer_keeps_the_verdict_and_says_what_it_left_out(wavelens, runs):
    whole, brief = (json.loads(wavelens("explain", "before", "--json", *more).stdout) for more in ([], ["--brief"]))
    for key in ("verdict", "trust_verdict", "findings"):
        assert brief[key] == whole[key]
    assert "instructions" in brief["omitted"]["keys"] and "--brief" in brief["omitted"]["how"]
    kept, all_on_path = (answer["critical_path"]["instructions"] for answer in (brief, whole))
    assert kept == all_on_path[: len(kept)]
    assert brief["omitted"]["entries"]["critical_path.instructions"] == len(all_on_path) - len(kept) > 0


def test_it_stays_small_whatever_the_capture_and_keeps_the_weightiest(wavelens, tmp_path):
    name = "\u754c\x01" * 2000
    for run in range(60):
        folder = tmp_path / "runs" / f"{'long' * 50}{run}"
        folder.mkdir(parents=True)
        calls = [(f"k{kernel}{name}", 1000 * kernel, 1000 * kernel + 1 + run) for kernel in range(1, 13)]
        rows = "".join(f"{start},{kernel},{start},{end},SQ_WAVES,1\n" for kernel, start, end in calls)
        header = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value"
        (folder / "1_counter_collection.csv").write_text(f"{header}\n{rows}")
        stats = f"CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle\n1,0,; {name},0,0,0,0\n1,0,s_nop 0,1,{run},0,0"
        (folder / "stats_ui_output_agent_1_dispatch_1.csv").write_text(stats)
    (folder / "2_kernel_trace.csv").write_text("")
    variants = sorted(map(str, tmp_path.glob("runs/*")))
    for command in (
        ["explain", "runs"],
        ["metrics", "runs"],
        ["timeline", "runs"],
        ["diff", "runs", "runs"],
        ["rank", *variants],
        ["summary", "runs"],
    ):
        output = wavelens(*command, "--json", "--brief").stdout
        assert 0 < len(output.encode()) < LIMIT, command[0]
    summary = json.loads(output)
    assert summary["dispatches"][0]["totals"]["cost"] == 59
    assert (summary["trust_verdict"], summary["diagnostics"][0]["impact"]) == ("incomplete", "left_out")
