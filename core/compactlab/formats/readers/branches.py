"""For exports that keep every edit and retry of a conversation as a tree."""

from compactlab.errors import InputError
from compactlab.formats.json_values import Record, label


def active_branch(nodes: Record, parent_key: str, leaf: object) -> tuple[list[Record], list[Record]]:
    """The nodes from the root to `leaf`, and those on other branches. With no `leaf`, the last one listed serves."""
    nodes = {key: node for key, node in nodes.items() if isinstance(node, dict)}
    current = label(leaf)
    if current not in nodes:
        parents = {label(node.get(parent_key)) for node in nodes.values()}
        current = next((key for key in reversed(nodes) if key not in parents), next(iter(nodes), ""))
    branch: list[Record] = []
    while current in nodes:
        if len(branch) == len(nodes):
            raise InputError("its messages are their own ancestors")
        branch.append(nodes[current])
        current = label(nodes[current].get(parent_key))
    # A node whose parent is missing is no retry. It stays unaccounted for, so that its text is reported.
    active, above = set(map(id, branch)), {"", label(branch[-1].get(parent_key)) if branch else ""}
    others = [node for node in nodes.values() if id(node) not in active]
    return branch[::-1], [
        node for node in others if (parent := label(node.get(parent_key))) in nodes or parent in above
    ]
