"""The edits that shell commands show. Where the tools are at hand, each command is also really run."""

import shlex
import shutil
import subprocess
import sys

import pytest

from cursor_chat_history.readers.messages import reported_files
from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.store import Message

BEFORE = "rate = old(1)\nkept = True\n"
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-rate = old(1)\n+rate = new(2)\n kept = True\n"
PYTHON = shlex.quote(sys.executable)
REPLACED = (["rate = new(2)"], ["rate = old(1)"])
ADDED = (["rate = new(2)"], [])


def ran(command, output="", failed=False, folder="/w"):
    message = Message("tool", command, tool_kind="shell", output=output, failed=failed)
    note_effects(message, folder)
    return message


def edits(message):
    return [(edit.path, list(edit.added), list(edit.removed)) for edit in message.edits]


def touched(message):
    return [touch.path for touch in message.touches]


def python(source):
    return f"{PYTHON} - <<'PY'\nfrom pathlib import Path\nimport re\n{source}\nPY"


EDITING = [
    ("git", f"git apply <<'EOF'\n{DIFF}EOF", REPLACED),
    ("git", f"cat <<'EOF' | git apply -\n{DIFF}EOF", REPLACED),
    ("git", f"cat > x.diff <<'EOF'\n{DIFF}EOF\ngit apply --check x.diff && git apply x.diff", REPLACED),
    ("patch", f"patch -p1 <<'EOF'\n{DIFF}EOF", REPLACED),
    ("patch", f"cat > x.diff <<'EOF'\n{DIFF}EOF\npatch -sp1 < x.diff", REPLACED),
    ("patch", f"patch a.py <<'EOF'\n{DIFF.replace('a.py', 'other.py')}EOF", REPLACED),
    ("sed", "sed -i.bak 's/^rate = old(1)$/rate = new(2)/' a.py", REPLACED),
    ("sed", r"F=a.py; sed -i.bak -E -e '1s|rate = old\(1\)|rate = new(2)|g' $F", REPLACED),
    ("sed", "sed -i.bak '/rate/s/.*/rate = new(2)/' a.py", ADDED),
    ("sed", "bash -c \"sed -i.bak 's/old(1)/& + 1/' a.py\"", (["old(1) + 1"], ["old(1)"])),
    ("sed", "sed -i.bak '/kept/a\\\nrate = new(2)\n' a.py", ADDED),
    ("perl", r"perl -0pi -e 's/rate = old\(1\)/rate = new(2)/' a.py", REPLACED),
    ("perl", """perl -e 'open(my $f, ">>", "a.py"); print $f "rate = new(2)\\n";'""", ADDED),
    ("sh", python("p = Path('a.py')\np.write_text(p.read_text() + '''rate = new(2)\n''')"), ADDED),
    ("sh", python("with open('a.py', mode='a') as f:\n    f.write('rate = new(2)\\n')"), ADDED),
    ("sh", python("n = len([])\nopen('a.py', 'a').write(f'x = {n}\\nrate = new(2)\\n')"), ADDED),
    (
        "sh",
        python(
            "def swap(name, old, new):\n    s = open(name).read()\n    assert old in s\n"
            "    open(name, 'w').write(s.replace(old, new, 1))\n"
            "for old, new in [('rate = old(1)', 'rate = new(2)')]:\n    swap('a.py', old, new)"
        ),
        REPLACED,
    ),
    (
        "sh",
        python(
            "p = Path('.') / 'a.py'\np.write_text(re.sub('rate.*\\\\d.', 'rate = new(2)', p.read_text()))"
        ),
        ADDED,
    ),
    (
        "sh",
        python(
            "s = open('a.py').readlines()\ns.insert(1, 'rate = new(2)\\n')\nopen('a.py', 'w').writelines(s)"
        ),
        ADDED,
    ),
    ("sh", f"{PYTHON} -c \"open('a.py', 'w').write('rate = new(2)')\"", ADDED),
    (
        "node",
        "node <<'JS'\nconst fs = require('fs'), p = 'a.py';\nlet s = fs.readFileSync(p, 'utf8');\n"
        "s = s.replace('rate = old(1)', `rate = new(2)`);\nfs.writeFileSync(p, s);\nJS",
        REPLACED,
    ),
    (
        "node",
        "node -e \"fs.writeFileSync('a.py', String(fs.readFileSync('a.py'))"
        ".replace(/rate.*/, 'rate = new(2)'))\"",
        ADDED,
    ),
]


@pytest.mark.parametrize(("tool", "command", "lines"), EDITING)
def test_a_command_claims_the_lines_that_it_really_writes(tmp_path, tool, command, lines):
    file = tmp_path / "c++ shop" / "a.py"
    found = edits(ran(command, folder=file.parent.as_posix()))
    assert [edit for edit in found if not edit[0].endswith(".diff")] == [(file.as_posix(), *lines)]
    if shutil.which(tool) and sys.platform != "win32":
        file.parent.mkdir()
        file.write_text(BEFORE)
        subprocess.run(["bash", "-c", command], cwd=file.parent, check=True, capture_output=True)
        assert all(line in file.read_text() for line in lines[0])


@pytest.mark.parametrize("command", [command for _, command, _ in EDITING])
def test_a_command_that_failed_changed_nothing(command):
    message = ran(command, failed=True)
    assert (edits(message), touched(message)) == ([], [])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"git apply <<'EOF'\n{DIFF}EOF\necho done", "error: patch failed: a.py:1\ndone"),
        (f"patch -p1 <<'EOF'\n{DIFF}EOF\nls", "1 out of 1 hunk FAILED -- saving rejects"),
        ("sed -i 's/a/b/' a.py; ls", "sed: can't read a.py: No such file or directory"),
        (python("Path('a.py').write_text('x')") + "\nls", "Traceback (most recent call last):"),
        ("git mv a.py b.py; git status", "fatal: not under version control"),
    ],
)
def test_a_failure_that_a_later_command_hides_claims_no_edit(command, output):
    assert edits(ran(command))
    assert not edits(ran(command, output))


@pytest.mark.parametrize(
    "command",
    [
        f"git apply --check <<'EOF'\n{DIFF}EOF",
        f"git apply --cached <<'EOF'\n{DIFF}EOF",
        f"patch --dry-run -p1 <<'EOF'\n{DIFF}EOF",
        f"cat <<'EOF'\n{DIFF}EOF",
        "sed -n 's/a/b/p' a.py",
        "perl -Mstrict -ne 'print if s/a/b/' a.py",
        python("import sys\nsys.stdout.write(open('a.py').read().replace('a', 'b'))"),
        python("def unused():\n    Path('a.py').write_text('x')"),
        python("Path('a.py').write_text('x'"),
        "python3 check.py <<'EOF'\nopen('a.py', 'w').write('x')\nEOF",
        "git commit -F - <<'EOF'\nCall f.write on 'a.py'\nEOF",
        "node -e \"console.log('fs.writeFileSync(a, b)', fs.readFileSync('a.py'))\"",
        "echo $((3 > 2))",
    ],
)
def test_a_command_that_only_reads_changes_nothing(command):
    message = ran(command)
    assert (edits(message), touched(message)) == ([], [])


@pytest.mark.parametrize(
    "command",
    [
        r"sed -i 's/\(a*\)/\1b/' a.py",
        'sed -i "s/version = 1/version = $NEXT/" a.py',
        "sed -i '' '3d' a.py",
        "sed -i '1s/fetch_user/load_user/' a.py",
        "sed -i '1{s/old/new/;s/fetch_user/load_user/}' a.py",
        "perl -pi -e 's/fetch_user/load_user/ if $. == 1' a.py",
        "grep -q b a.py || sed -i 's/a/b/' a.py",
        "if [ -f b ]; then sed -i 's/a/b/' a.py; fi",
        python("import json\njson.dump(json.load(open('b.json')), open('a.py', 'w'))"),
        "ruby -e \"File.write('a.py', File.read('b.py'))\"",
        "head -n $(( (9 - 1) * 2 )) b.py > a.py",
        "head -n $(wc -l < c.py) b.py > a.py",
        "rm $(pwd)/b.py a.py",
    ],
)
def test_a_change_whose_text_is_not_sure_names_only_its_file(command):
    message = ran(command)
    assert (edits(message), touched(message)) == ([], ["/w/a.py"])


def test_a_word_that_is_changed_after_a_block_for_some_lines_is_changed_in_all():
    after_block = ran("sed -i '1{s/old/new/};s/fetch_user/load_user/' a.py")
    assert edits(after_block) == edits(ran("sed -i 's/fetch_user/load_user/' a.py")) != []


def test_a_patch_of_several_files_gives_each_its_own_lines():
    new = "diff --git a/b c.py b/b c.py\n--- /dev/null\n+++ b/b c.py\t\n@@ -0,0 +1 @@\n+made\n"
    gone = "--- a/d.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"
    message = ran(f"git -C sub apply <<'EOF'\n{DIFF}{new}{gone}EOF")
    assert edits(message) == [
        ("/w/sub/a.py", *REPLACED),
        ("/w/sub/b c.py", ["made"], []),
        ("/w/sub/d.py", [], ["gone"]),
    ]
    assert [edit.action for edit in message.edits] == ["update", "create", "delete"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git mv a.js b.ts", [("/w/a.js", "delete"), ("/w/b.ts", "update")]),
        ("mv a.js lib/", [("/w/a.js", "delete"), ("/w/lib/a.js", "update")]),
        ("mv a.js a.js.bak", []),
        ("mv lib src", []),
        ("git mv --dry-run a.js b.js", []),
    ],
)
def test_moving_a_file_deletes_one_name_and_changes_the_other(command, expected):
    assert [(edit.path, edit.action) for edit in ran(command).edits] == expected


@pytest.mark.parametrize("name", ["+page.svelte", "c++/my file.cc", "routes/$id.tsx", "(shop)/[é].tsx"])
def test_ordinary_characters_in_a_name_lose_no_file(name):
    assert touched(ran(f"touch {shlex.quote(name)}")) == [f"/w/{name}"]
    assert touched(ran(python(f"open({name!r}, 'w')"))) == [f"/w/{name}"]
    assert [touch.path for touch in reported_files(f"Changed `{name}`.", "/w")] == [f"/w/{name}"]


@pytest.mark.parametrize(
    ("workspace", "spelled"),
    [("/my c++ shop", "/my c++ shop/src/a.py"), ("c:/my shop", r"C:\my shop\src\a.py")],
)
def test_a_report_names_a_file_under_a_workspace_with_spaces(workspace, spelled):
    report = f"I updated {spelled}, see [b.py](b.py)."
    assert [touch.path for touch in reported_files(report, workspace)] == [
        f"{workspace}/src/a.py",
        f"{workspace}/b.py",
    ]


def test_half_a_character_in_a_programs_string_is_mended():
    assert edits(ran(python(r"Path('a.py').write_text('x\ud83d')"))) == [("/w/a.py", ["x?"], [])]


def test_a_program_with_an_unclosed_string_is_read_in_linear_time():
    assert not edits(ran("node <<E\nfs.writeFileSync(" + '"\\' * 90_000))


def test_powershell_writes_a_here_string_to_a_file():
    message = ran("@'\nrate = new(2)\n'@ | Set-Content -Encoding utf8 -Path src\\a.py", folder="c:/w")
    assert edits(message) == [("c:/w/src/a.py", *ADDED)]


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    f()\nf()",
        "s = 'ab'\n" + "s = s + s\n" * 200,
        "s = 'a' * 9\nt = 'aaaa'\n" + "t = t.replace('a', t)\n" * 50,
        "x = [1, 2, 3, 4]\n"
        + "".join(f"{' ' * depth}for _ in x:\n" for depth in range(18))
        + " " * 18
        + "pass",
        "(" * 5000,
    ],
    ids=["recursion", "doubling", "squaring", "loops", "brackets"],
)
def test_a_program_that_would_never_end_is_not_followed_to_its_end(source):
    assert not edits(ran(python(f"open('a.py').read()\n{source}")))


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("TEXT | Set-Content -Encoding UTF8 a.py", "create"),
        ("TEXT | set-content -NoNewline -Force -enc utf8 a.py", "create"),
        ("TEXT | Out-File -Encoding:utf8 -Width 200 -FilePath:a.py", "create"),
        ("TEXT | out-file -append -ErrorAction Stop a.py", "update"),
        ("TEXT | Add-Content -Encoding UTF8 -LiteralPath a.py", "update"),
        ("Set-Content -Encoding UTF8 -Value TEXT a.py", "create"),
        ("$text = TEXT\nSet-Content -Force a.py $text", "create"),
        ("cd /; Set-Location -Path /w -ErrorAction Stop; TEXT | Set-Content a.py", "create"),
    ],
)
def test_a_cmdlet_takes_its_options_anywhere(command, action):
    message = ran(command.replace("TEXT", "@'\none = 1\ntwo = 2\n'@"))
    assert edits(message) == [("/w/a.py", ["one = 1", "two = 2"], [])]
    assert message.edits[0].action == action


def test_a_cmdlet_that_is_only_tried_writes_nothing():
    message = ran("@'\none = 1\n'@ | Set-Content -WhatIf a.py")
    assert (edits(message), touched(message)) == ([], [])
