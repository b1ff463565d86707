"""Archives from the real packers give what their folders give, and bad ones do no harm."""

import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import time
import zipfile

import pytest

PACKERS = {
    "zip": "zip -qr",
    "tar": "tar cf",
    "tar.gz": "tar czf",
    "tgz": "tar czf",
    "tar.zst": "tar --zstd -cf",
}
TRACE = "before/simulated/demo_1_shader_engine_0_1.att"


def pack(folder, name, ending):
    subprocess.run([*PACKERS[ending].split(), f"{name}.{ending}", name], cwd=folder, check=True)
    return f"{name}.{ending}"


def assert_same(wavelens, command, folders, ending):
    """Each archive holds its folder, so only that part of a path may differ."""
    plain = wavelens(*command.split(), *folders, "--json")
    packed = wavelens(*command.split(), *(f"{folder}.{ending}" for folder in folders), "--json")
    texts = [packed.stdout, packed.stderr]
    for folder in folders:
        texts = [text.replace(f"{folder}.{ending}/", "").replace(f"{folder}.{ending}", folder) for text in texts]
    assert (packed.returncode, *texts) == (plain.returncode, plain.stdout, plain.stderr), command
    return plain


def written(folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    shutil.rmtree(folder)
    return files


@pytest.mark.parametrize("ending", PACKERS)
def test_every_command_gives_the_folders_result(wavelens, runs, ending):
    for name in ("before", "after", "before_viewer"):
        pack(runs, name, ending)
    for command in ("summary", "explain", "verify", "timeline", "kernels", "counters", "metrics", "check"):
        assert assert_same(wavelens, command, ["before"], ending).stdout, command
    for command in ("diff", "diff --tables", "diff --exact", "rank"):
        assert assert_same(wavelens, command, ["before", "after"], ending).stdout, command
    assert assert_same(wavelens, "explain", ["before_viewer"], ending).returncode == 0
    for command in ("decode --format stats,viewer", "export --format csv", "export --format perfetto"):
        outputs = []
        for path in ("before", f"before.{ending}"):
            assert wavelens(*command.split(), path, "-o", "out/it").returncode == 0
            outputs.append(written(runs / "out"))
        assert outputs[0] == outputs[1] != {}, command
    report = wavelens("report", f"before.{ending}", "--source-dir", f"before.{ending}/before", "--json")
    assert json.loads(report.stdout)["sources"] == [f"before.{ending}/before/tiled_matmul.hip"]


@pytest.mark.parametrize(
    "case, commands",
    [
        ("tables/compute_long_rocpd", "summary metrics check"),
        ("tables/v1_hip_trace", "summary kernels"),
        ("tables/compute_v1_mi200", "metrics counters"),
        ("traces/gfx950_wave_gemm_32se", "summary explain verify"),
        ("traces/gfx950_flydsl_ui_hgemm", "explain"),
    ],
)
def test_real_captures_with_databases_and_viewer_folders(wavelens, corpus, tmp_path, case, commands):
    name = case.split("/")[1]
    shutil.copytree(corpus / case, tmp_path / name)
    pack(tmp_path, name, "zip")
    for command in commands.split():
        assert_same(wavelens, command, [name], "zip")


def cost(ran):
    return json.loads(ran.stdout)["cost"]


def test_gzipped_traces_paths_into_archives_and_archives_in_folders(wavelens, runs):
    expected = cost(wavelens("explain", "before", "--json"))
    subprocess.run("mkdir got; tar czf got/run.tgz before; zip -qj artifact.zip got/run.tgz", shell=True, cwd=runs)
    for path in ("got", "artifact.zip", "got/run.tgz/before/simulated", "./artifact.zip/run.tgz/before"):
        assert cost(wavelens("explain", path, "--json")) == expected, path
    shutil.copytree(runs / "after", runs / "got/after")
    assert "read only if it is named: got/run.tgz" in wavelens("summary", "got").stdout

    subprocess.run(["gzip", "--keep", TRACE], cwd=runs, check=True)
    assert cost(wavelens("explain", "before", "--json")) == expected, "a twin counts once"
    (runs / TRACE).unlink()
    subprocess.run(["gzip", "-rq", "before"], cwd=runs)
    assert cost(wavelens("explain", "before", "--json")) == expected
    assert wavelens("verify", "before").returncode == 0


def test_zstd_in_several_frames_and_a_file_with_two_names(wavelens, runs):
    (runs / "before/simulated/demo_1_shader_engine_2_1.att").hardlink_to(runs / TRACE)
    whole = subprocess.check_output(["tar", "c", "before"], cwd=runs)
    frames = (subprocess.check_output(["zstd"], input=part) for part in (whole[:5000], whole[5000:]))
    (runs / "before.tar.zst").write_bytes(b"".join(frames))
    assert_same(wavelens, "summary", ["before"], "tar.zst")


@pytest.mark.parametrize("ending", PACKERS)
def test_a_cut_archive_names_the_member_where_it_ends(wavelens, tmp_path, ending):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/only.att").write_bytes(os.urandom(20_000_000))
    archive = tmp_path / pack(tmp_path, "run", ending)
    archive.write_bytes(archive.read_bytes()[:15_000_000])
    ran = wavelens("summary", archive.name)
    assert ran.returncode == 2
    assert f"{archive.name}: it is cut or damaged at its member run/only.att" in ran.stderr


def test_a_tar_that_is_cut_between_members_or_has_a_changed_byte(wavelens, runs):
    whole = subprocess.check_output(["tar", "c", TRACE], cwd=runs)
    (runs / "cut.tar").write_bytes(whole[: 512 + -(-(runs / TRACE).stat().st_size // 512) * 512])
    assert f"at its member {TRACE}" in wavelens("summary", "cut.tar").stderr
    with zipfile.ZipFile(runs / "changed.zip", "w") as archive:
        archive.write(runs / TRACE, TRACE)
    changed = bytearray((runs / "changed.zip").read_bytes())
    changed[5000] ^= 1
    (runs / "changed.zip").write_bytes(changed)
    assert f"damaged at its member {TRACE}" in wavelens("summary", "changed.zip").stderr


def add(archive, name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    for field, value in fields.items():
        setattr(member, field, value)
    archive.addfile(member, io.BytesIO(content))


def test_no_member_is_written_or_read_outside(wavelens, runs):
    table = (runs / "before/tables/9_kernel_trace.csv").read_bytes()
    index = f"rocprofiler-sdk:\n  rocpd:\n    files: [{runs}/secret.db]\n".encode()
    with tarfile.open(runs / "odd.tar", "w") as archive:
        add(archive, "../../../escaped.csv", table)
        add(archive, f"{runs}/absolute/1_kernel_trace.csv", table.replace(b"fill", b"own"))
        add(archive, "linked", type=tarfile.SYMTYPE, linkname=str(runs / "before"))
        add(archive, "linked/planted.txt", b"text")
        add(archive, "2_kernel_trace.csv", type=tarfile.LNKTYPE, linkname=f"{runs}/before/tables/9_kernel_trace.csv")
        add(archive, "package.rpdb/index.yaml", index)
    files = sorted(runs.rglob("*"))
    ran = wavelens("summary", "odd.tar")
    assert "own" in ran.stdout and "fill" not in ran.stdout and "tiled_matmul" not in ran.stdout
    assert "escaped.csv leads out of the archive, and is left out (and 2 more like it)" in ran.stdout + ran.stderr
    assert "secret.db, which is outside its archive" in ran.stdout + ran.stderr
    assert sorted(runs.rglob("*")) == files


def test_an_archive_is_an_input_that_no_output_replaces(wavelens, runs):
    archive = pack(runs, "before", "zip")
    for path in (archive, f"{archive}/before"):
        assert "is an input" in wavelens("report", path, "-o", archive, "--force").stderr


def test_what_expands_past_the_limit_is_refused(wavelens, tmp_path):
    script = """truncate -s 300M zeros.att; tar --zstd -cf bomb.tar.zst zeros.att; zip -q bomb.zip zeros.att
        zstd -q zeros.att -o bomb.att.gz; truncate -s 1T zeros.att; tar cSf sparse.tar zeros.att; rm zeros.att"""
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    for name in ("bomb.tar.zst", "bomb.zip", "bomb.att.gz", "sparse.tar"):
        ran = wavelens("summary", name)
        assert (ran.returncode, "expands past the limit of 500 times" in ran.stderr) == (2, True), name


def test_the_scratch_folder_is_private_and_goes_when_the_command_is_stopped(program, runs):
    scratch = runs / ".scratch"
    command = [program, "explain", pack(runs, "before", "zip"), "--json", "--around", "0x1994", "--top", "999"]
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    # The pipe is full, so the command cannot end by itself.
    with subprocess.Popen(command, cwd=runs, env={**os.environ, "TMPDIR": str(scratch)}, stdout=writer) as process:
        while not list(scratch.rglob("*.att")):
            assert process.poll() is None
            time.sleep(0.01)
        assert next(scratch.iterdir()).stat().st_mode & 0o777 == 0o700
        process.send_signal(signal.SIGTERM)
    os.close(reader)
    assert list(scratch.iterdir()) == []
