"""Profiles with known stacks: a simulated program, and JSON for what that cannot have."""

import json

import sim

# At -F 1000, each of 1,000 samples is 3,000,000 cycles.
CODE = {"main;often;leaf": (6, 2.0), "main;seldom;leaf": (2, 0.5), "main;seldom": (1, 0.5),
        "main;read;vfs_read_[k]": (1, 1.0)}
ONE_SECOND = ("-F", 1000, "-n", 1, "--summary")


def app(code=None):
    return sim.Machine().task(100, "app", {0: 1}, code=code or CODE)


def call(symbol, address=None, **more):
    return {"symbol": symbol, "dso": "app", **({"address": address} if address else {}), **more}


def recording(*stacks, functions=(), instructions=()):
    """Each stack is a number of samples and then its calls; each function, samples and a call.
    The instructions are the samples at each address of the first function."""
    def row(scope, samples, **identity):
        value = {"count": samples * 10, "raw": samples * 10, "samples": samples, "state": "sampled"}
        return {"type": "total", "frame": 1, "time": 1, "interval": 1, "scope": scope, **identity,
                "events": {"cycles": value}}

    lines = [{"type": "header", "format": 1,
              "events": [{"name": "cycles", "role": "cycles", "sampled": True}]},
             row("all", sum(each[0] for each in stacks or functions)),
             *(row("symbol", samples, **function) for samples, function in functions),
             *(row("stack", samples, call_stack=[{"symbol": "task"}, *calls])
               for samples, *calls in stacks)]
    if instructions:
        function = functions[0][1]
        lines[1]["of_function"] = {"symbol": function["symbol"]}
        lines += [row("annotated", sum(instructions), **function),
                  *(row("instruction", samples, **function, address=hex(address), text="nop")
                    for address, samples in enumerate(instructions))]
    return "".join(json.dumps(line) + "\n" for line in lines)
