"""Holds the API's structs, each interface's typed declarations and the docs to embed/options/options.def."""

import ast
import json
import re
import unittest
from collections import namedtuple

from program import vshvm
from sources import ROOT

Option = namedtuple("Option", "name scopes interfaces target spellings")
LIBRARIES = {"C", "Python", "Node"}
GROUPS = {
    "Program": {"Flags", "Config"},
    "Bindings": {"Python", "Node"},
    "Libraries": LIBRARIES,
    "Everywhere": {"Flags", "Config", "Cases", "Http", *LIBRARIES},
}
# Besides the libraries, which have every scope.
INTERFACES_OF = {
    "Sandbox": {"Flags", "Config"},
    "Session": {"Cases"},
    "Call": {"Http"},
    "Policy": {"Config"},
    "Network": {"Config"},
    "Credential": {"Config"},
    "Mount": set(),
    "Volume": {"Flags"},
}


def read(path):
    return (ROOT / path).read_text()


def declared():
    rows = re.findall(r"^OPTION\((.*?)\)$", read("embed/options/options.def"), re.MULTILINE | re.DOTALL)
    for row in rows:
        name, scopes, interfaces, target = (field.strip() for field in row.split(",")[:4])
        groups = [GROUPS.get(each, {each}) for each in re.findall(r"k(\w+)", interfaces)]
        spellings = dict(re.findall(r'\.(flag|config|node) = "(.*?)"', row))
        yield Option(name, re.findall(r"k(\w+)", scopes), set().union(*groups), target, spellings)


def options_of(scope, interface=None):
    for option in declared():
        taken = option.interfaces & (LIBRARIES | INTERFACES_OF[scope])
        if scope in option.scopes and (interface is None or interface in taken):
            yield option._replace(interfaces=taken)


def spelling(option, interface):
    if interface == "Flags":
        return "--" + option.spellings.get("flag", option.name.replace("_", "-"))
    if interface == "Node":
        return option.spellings.get("node", re.sub("_(.)", lambda gap: gap[1].upper(), option.name))
    return option.spellings.get("config", option.name) if interface == "Config" else option.name


def names_of(scope, interface):
    return {spelling(option, interface) for option in options_of(scope, interface)}


def python_members(name):
    """The fields of a class, or the parameters of its constructor."""
    modules = [ast.parse(read(f"bindings/python/vshvm/{module}.py")) for module in ("options", "files", "volumes")]
    [found] = [each for module in modules for each in module.body if getattr(each, "name", "") == name]
    fields = {each.target.id for each in found.body if isinstance(each, ast.AnnAssign)}
    if fields:
        return fields
    [constructor] = [each.args for each in found.body if getattr(each, "name", "") == "__init__"]
    return {each.arg for each in constructor.args[1:] + constructor.kwonlyargs}


def node_members(name):
    head, body = re.search(
        rf"interface {name}\b(.*?)\{{\n(.*?)\n\}}", read("bindings/node/src/types.ts"), re.S
    ).groups()
    inherited = node_members("LimitOptions") if "extends LimitOptions" in head else set()
    return inherited | set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE))


def cpp_members(header, name):
    body = re.search(rf"struct (?:VSHVM_API )?{name} \{{\n(.*?)\n\}};", read(f"embed/include/vshvm/{header}.h"), re.S)[
        1
    ]
    lines = [
        line for line in re.sub(r" *//.*| = [^;]*|\{.+\}", "", body).splitlines() if re.fullmatch(r"  \w[^(]*;", line)
    ]
    return {member for line in lines if "static" not in line for member in re.findall(r"(\w+)[,;](?![^<]*>)", line)}


class Declarations(unittest.TestCase):
    maxDiff = None

    def test_each_member_of_the_api_is_an_option(self):
        for scope, header, struct, others in [
            ("Sandbox", "sandbox", "SandboxOptions", ""),
            ("Session", "sandbox", "SessionOptions", ""),
            ("Call", "exec", "ExecOptions", "onStdout onStderr inputStream writesBehind name isFile"),
            ("Policy", "policy", "Policy", ""),
            ("Network", "policy", "NetworkPolicy", ""),
            ("Volume", "volume", "VolumeOptions", ""),
        ]:
            targets = " ".join(f"{option.name} {option.target}" for option in options_of(scope))
            self.assertEqual(
                cpp_members(header, struct) - set(re.findall(r"\w+", targets)), set(others.split()), struct
            )

    def test_python_declares_each_option_and_no_other(self):
        for scope, name, added, replaced in [
            ("Sandbox", "SandboxOptions", "", ""),
            ("Session", "SessionOptions", "", ""),
            ("Call", "ExecOptions", "timeout", ""),
            ("Policy", "Policy", "", ""),
            ("Network", "NetworkPolicy", "", ""),
            ("Credential", "Credential", "", ""),
            ("Mount", "Mount", "source", "host_path volume"),
            ("Volume", "Volume", "path", "file"),
        ]:
            expected = names_of(scope, "Python") - set(replaced.split()) | set(added.split())
            self.assertEqual(python_members(name), expected, name)

    def test_node_declares_each_option_and_no_other(self):
        for scope, names, added in [
            ("Sandbox", "BashOptions", "executionLimits network commands snapshot"),
            ("Session", "SessionOptions", "executionLimits"),
            ("Call", "ExecOptions", "executionLimits signal encoding"),
            ("Policy", "Policy", ""),
            ("Network", "NetworkConfig", "enabled"),
            ("Credential", "Credential", ""),
            ("Mount", "Mount VolumeMount", ""),
            ("Volume", "Volume", ""),
        ]:
            members = set().union(*map(node_members, names.split()))
            self.assertEqual(members, names_of(scope, "Node") | set(added.split()), names)
        bridged = re.findall(r'"(max\w+)", limit\("(\w+)"', read("bindings/node/bridge/options.cpp"))
        self.assertEqual(node_members("ExecutionLimits"), {name for name, _ in bridged})
        self.assertLessEqual({limit for _, limit in bridged}, set(self.limits()))

    def test_the_http_schema_has_each_option(self):
        fields = json.loads(read("docs/openapi.json"))["components"]["schemas"]["Run"]["properties"]
        own = {"script", "stdin_base64", "timeout", "stream", "background"}
        self.assertEqual(set(fields), names_of("Call", "Http") | own)

    def test_the_program_has_each_flag(self):
        flags = names_of("Sandbox", "Flags") | names_of("Volume", "Flags")
        for subcommand in ("run", "batch", "serve", "mcp"):
            self.assertLessEqual(flags, set(re.findall(r"--[\w-]+", vshvm(subcommand, "--help")[1])))

    def test_the_docs_have_each_option_and_no_other(self):
        labels = {"C": "C", "Python": "Python", "Node": "Node", "Config": "configuration", "Cases": "case"}
        labels |= {"Http": "HTTP", "Flags": "flag"}

        def place(option, interface):
            spelled = spelling(option, interface)
            return labels[interface] + ("" if spelled == option.name else f" `{spelled}`")

        def places(option):
            return ", ".join(place(option, each) for each in labels if each in option.interfaces)

        sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", read("docs/options.md"), re.MULTILINE | re.DOTALL))
        for scope in INTERFACES_OF:
            expected = [f"| `{option.name}` | {places(option)} |" for option in options_of(scope)]
            self.assertEqual(re.findall(r"^(\| `\w+` \|.*? \|) \w", sections[scope], re.MULTILINE), expected)

    def test_each_limit_has_a_member_and_a_row_in_the_docs(self):
        self.assertEqual(re.findall(r"^\| `(\w+)`", read("docs/limits.md").split("##")[0], re.MULTILINE), self.limits())
        members = {
            re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", each) for each in cpp_members("limits", "Limits")
        }
        self.assertEqual(members, set(self.limits()))

    def limits(self):
        return re.search("the limits are (.*)", vshvm("run", "--limit", "none=1", "-c", ":")[2])[1].split(", ")
