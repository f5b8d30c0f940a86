import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import need

SCRIPTS = {
    "bash": """eval "$(itmd completion bash)"
        COMP_WORDS=(itmd doc); COMP_CWORD=1; _itmd_completion itmd; echo $COMPREPLY""",
    # Outside its line editor zsh can't complete, so what would show the matches prints them.
    "zsh": """autoload compinit; compinit -uD; eval "$(itmd completion zsh)"
        _describe() { print -l $completions_with_descriptions }; words=(itmd doc); CURRENT=2; _itmd_completion""",
    "fish": "itmd completion fish | source; complete --do-complete 'itmd doc'",
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_real_shell_completes_a_command(shell):
    need(shutil.which(shell), shell)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run([shell, "-c", SCRIPTS[shell]], env=environment, capture_output=True, text=True)
    assert done.stdout.startswith("doctor"), done.stderr
