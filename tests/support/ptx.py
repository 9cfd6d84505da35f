"""Reads what NVIDIA's compiler has made."""

import re


def blocks_of(body):
    """Each basic block's label, the registers that it reads before it writes them, those that it
    writes, and the labels that may follow it."""
    blocks = [("entry", set(), set(), [])]
    for line in (text.split("//")[0].strip() for text in body.splitlines()):
        _, reads, writes, following = blocks[-1]
        words = re.match(r"(@!?%\w+\s+)?([a-z][\w.:]*)\s*(\{[^}]*\}|[^,;]*)(.*)", line)
        if line.endswith(":"):
            following.append(line[:-1])
            blocks.append((line[:-1], set(), set(), []))
        elif words:
            guard, name, first, rest = words.groups("")
            is_read = first.startswith("[") or name.startswith(("bra", "bar", "call"))
            reads |= set(re.findall(r"%[a-z]+\d+", guard + rest + is_read * first)) - writes
            writes |= set() if is_read else set(re.findall(r"%[a-z]+\d+", first))
            if name.startswith(("bra", "ret")):
                after = f"after {len(blocks)}"
                following += [first.strip()] * name.startswith("bra") + [after] * bool(guard)
                blocks.append((after, set(), set(), []))
    return blocks


def undefined_registers(ptx, kernel):
    """Those that some path from the kernel's start reads before it has written them. One that
    nothing writes at all is a struct's padding."""
    body = re.search(rf"\.entry {kernel}\(.*?^\}}", ptx, re.S | re.M)[0]
    blocks = blocks_of(body)
    live = {label: set(reads) for label, reads, _, _ in blocks}
    size = None
    while size != (size := sum(map(len, live.values()))):
        for label, _, writes, following in reversed(blocks):
            for other in following:
                live[label] |= live[other] - writes
    return live["entry"] & set().union(*(writes for _, _, writes, _ in blocks))
