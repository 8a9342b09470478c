"""For exports that keep every edit and retry of a conversation as a tree."""

from compactlab.errors import InputError
from compactlab.formats.json_values import Record, label


def active_branch(nodes: Record, parent_key: str, leaf: object) -> list[Record]:
    """From the root to `leaf`. Where the export names no leaf, to the last one that it lists."""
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
    return branch[::-1]
