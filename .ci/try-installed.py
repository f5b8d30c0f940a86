"""Run by an installed itmd's Python, outside the checkout: the files that are not code must have come along."""

import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import itmd

assert Path(itmd.__file__).is_relative_to(sys.prefix), itmd.__file__
program = Path(sys.executable).with_name("itmd")
on_sample = [program, "--config", "sample/config.toml"]
fetch = build_opener(ProxyHandler({})).open

subprocess.run([program, "demo", "--keep", "sample"], check=True)
assert b"Type=notify" in subprocess.check_output([*on_sample, "service", "show"])

with subprocess.Popen([*on_sample, "run"]) as daemon:
    try:
        for _ in range(120):
            if address := subprocess.run([*on_sample, "page", "--print"], capture_output=True, text=True).stdout:
                break
            time.sleep(0.5)
        assert address, "the daemon serves no page"
        address = address.strip()
        links = set(re.findall(r'(?:href|src)="(/[^"]*)"', fetch(address).read().decode()))
        assert any(".css" in link for link in links) and any(".js" in link for link in links), links
        for link in links:
            assert fetch(urljoin(address, link)).read(), link
    finally:
        daemon.terminate()
assert daemon.returncode == 0
print(f"The installed itmd ran its demo and served {len(links)} parts of its page.")
