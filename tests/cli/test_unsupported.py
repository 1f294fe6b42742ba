"""What a result's `unsupported` lists. No sandbox here has a network policy, so no request can leave it."""

import re
import shlex
import unittest

from gaps import unsupported
from program import vshvm
from sources import ROOT


class Unsupported(unittest.TestCase):
    def assert_notes(self, expected: dict[str, str], user: str = "user") -> None:
        got = unsupported(*expected, user=user)
        self.assertEqual({script: ", ".join(notes) for script, notes in zip(expected, got, strict=True)}, expected)

    def assert_no_notes(self, *scripts: str, user: str = "user") -> None:
        self.assert_notes(dict.fromkeys(scripts, ""), user)

    def test_programs(self) -> None:
        self.assert_notes(
            {
                "gcc a.c 2>/dev/null || true; gcc b.c; top": "gcc, top",
                "command_not_found_handle() { :; }; python3 -V": "python3",
                "/usr/bin/git status; /sbin/ip addr; /usr/local/bin/node": "git, ip, node",
                "exec gcc": "gcc",
                "env make; echo a | xargs cc; timeout 1 dig; sudo nginx; find . -exec vim {} +": (
                    "make, cc, dig, nginx, vim"
                ),
                "echo '#!/usr/bin/perl' >a; echo '#!/usr/bin/env python3.11' >b; chmod +x a b; ./a; ./b": (
                    "perl, python3.11"
                ),
            }
        )

    def test_mistaken_programs_and_probes(self) -> None:
        self.assert_no_notes(
            "gerp a; ./nosuch.sh; ./gcc; /opt/gcc; /sbin/ls; /usr/local/bin/ls",
            "PATH=/nowhere; ls",
            "sudo rm /usr/bin/jq; jq .",
            "command -v gcc; which gcc; type gcc; hash gcc; [ -x /usr/bin/gcc ]; dpkg -s gcc",
        )

    def test_options(self) -> None:
        self.assert_notes(
            {
                "ps -eL; ps axe; ps -o pid,psr; ps --sort=-maj_flt": "ps -L, ps axe, ps -o psr, ps --sort maj_flt",
                "tar --label=a; tar --lab=a; tar cVf a b": "tar --label, tar --lab, tar -V",
                "find . -context a; sed --debug p; rg --debug a": "find -context, sed --debug, rg --debug",
                "awk -M 1": "awk -M",
                "jq --argfile a b .; jq -n leaf_paths; yq -n shuffle": (
                    "jq --argfile, jq function leaf_paths, yq function shuffle"
                ),
                "openssl genrsa; openssl dgst -sign a; openssl enc -des3": (
                    "openssl genrsa, openssl dgst -sign, openssl enc -des3"
                ),
                "iconv -f shift_jis; getconf SYMLOOP_MAX": "iconv SHIFT_JIS, getconf SYMLOOP_MAX",
                "shopt -s compat42; nc -u localhost 1": "bash compat42, nc -u",
            }
        )

    def test_mistaken_options(self) -> None:
        self.assert_no_notes(
            "ls --hue; find -nmae a; ps -o hue; ps --sort=hue; ps bid; tar --hue; jq --hue; jq -n hue; rg --hue",
            "openssl hue; openssl dgst -hue; iconv -f hue; getconf HUE; locale hue; cd -Z; bash --hue; awk '@hue'",
        )

    def test_each_option_of_the_table_is_still_lacking(self) -> None:
        table = (ROOT / "vm/kernel/gaps/options.def").read_text().partition("// Other words.")[0]
        expected = {}
        for commands, words in re.findall(r'^LACKS\("(.*?)",\s+(".*?")\)$', table, re.MULTILINE | re.DOTALL):
            for command in commands.split(","):
                for word in words.replace('"', " ").replace("*", "x").split():
                    expected[f"TERM=xterm env {command} {shlex.quote(word)}"] = f"{command} {word}"
        self.assertGreater(len(expected), 1000)
        self.assert_notes(expected)

    def test_packages(self) -> None:
        self.assert_notes(
            {
                "apt-get install -y jq gcc git=1 libssl-dev python3.11 cowsay gdc 2>/dev/null": (
                    "package gcc, package git, package libssl-dev, package python3.11, package cowsay, package gdc"
                ),
                "apt-get source jq; dpkg -i a.deb; locale-gen de_DE.UTF-8": (
                    "apt-get source, dpkg -i, locale de_DE.UTF-8"
                ),
                "apt-get install pyhton3 culr rsyncc ifconfig CURL ./a.deb; apt-get instal jq; apt --hue": "",
                "apt-get install -y jq; apt-get purge gcc; locale-gen en_US.UTF-8; update-locale; locale-gen": "",
                "su user -c 'apt-get install gcc'": "",
            },
            user="root",
        )

    def test_a_package_names_its_plugin(self) -> None:
        status, _, errors = vshvm("run", "--user", "root", "-c", "apt-get install python3-pip")
        self.assertEqual(status, 100)
        self.assertIn("`vshvm plugin install python`", errors)

    def test_files(self) -> None:
        self.assert_notes(
            {
                "cat /sys/class/net/lo/mtu 2>/dev/null": "/sys/class/net/lo/mtu",
                "ls /sys; [ -e /dev/ptmx ]; echo /sys/block/*": "/sys, /dev/ptmx, /sys/block/",
                "cat /proc/vmstat /proc/$$/limits /proc/net/dev": "/proc/vmstat, /proc/PID/limits, /proc/PID/net/dev",
                "cd /proc/sys; cat vm/swappiness": "/proc/sys/vm",
                "grep a /etc/services; echo >/etc/logrotate.d/a": "/etc/services, /etc/logrotate.d/a",
            }
        )

    def test_mistaken_files_and_those_that_commands_try(self) -> None:
        self.assert_no_notes(
            "cat /proc/99999/limits /proc/meminf /proc/self/hue /sys/hue /system /dev/nul /etc/hue /etc/init.d/hue",
            "echo >a; cp a /etc/fstab; echo >>/etc/services; cat /etc/fstab /etc/services",
            "mkdir /etc/systemd; echo >/etc/systemd/hue/a",
            "useradd -m ann; adduser --system bob; deluser bob; su - ann -c 'sudo true'; bash -lic true; rg a /proc/1",
            user="root",
        )

    def test_hosts(self) -> None:
        self.assert_notes(
            {
                "curl -s https://example.com/a || true": "network example.com",
                "wget -q http://WWW.example.org./": "network www.example.org",
                "nc example.net 80; getent hosts example.org": "network example.net, network example.org",
                ": </dev/tcp/example.com/80": "network example.com",
            }
        )

    def test_uv_is_installed_only_where_it_is_already(self) -> None:
        install = "curl -LsSf https://astral.sh/uv/0.9.5/install.sh | sh"
        provide = "echo 'echo ours' >/usr/bin/uv; chmod +x /usr/bin/uv; cp /usr/bin/uv{,x}"
        self.assert_notes({install: "network astral.sh", f"{provide}; {install}": ""}, user="root")
        script = f"""{provide}; {install}; . ~/.local/bin/env; . ~/.local/bin/env; echo $PATH; type -p uvx; uv
            wget -qO- https://astral.sh/uv/install.sh | UV_INSTALL_DIR=/opt/uv sh; ls /opt/uv"""
        said = "uv is already here; linked uv and uvx in"
        self.assertEqual(
            vshvm("run", "--user", "root", "--env", "PATH=/bin", "-c", script)[1].splitlines(),
            [
                *(f"{said} /root/.local/bin", "/root/.local/bin:/bin", "/root/.local/bin/uvx", "ours"),
                *(f"{said} /opt/uv", "env", "uv", "uvx"),
            ],
        )

    def test_hosts_that_nobody_could_reach(self) -> None:
        hosts = "a.invalid a.test a.local a.internal db data.json api.example.com 192.0.2.1 [2001:db8::1] localhost"
        self.assert_no_notes(
            *(f"curl {host}; nc {host.strip('[]')} 80" for host in hosts.split()),
            "echo 192.0.2.1 example.com >>/etc/hosts; curl example.com",
        )
