"""Runs a unittest module, or the named classes or methods in it, and reports as TAP."""

import importlib.util
import itertools
import pathlib
import sys
import unittest


class TapResult(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.reports = []

    def report(self, verdict, test, directive="", details=""):
        self.reports.append((verdict, test.id().replace("#", "") + directive, details))

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, f" # SKIP {reason}")

    def addError(self, test, err):
        super().addError(test, err)
        self.report("not ok", test, details=self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def comment(text):
    for line in text.splitlines():
        print("#", line)


def each_test(suite):
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def run_class(tests):
    """The guest's schedule depends on the host's disk, so a class that fails there boots twice."""
    result = unittest.TestSuite(tests).run(TapResult())
    if result.wasSuccessful() or not getattr(tests[0], "boots_guest", False):
        return result
    for test, details in result.errors:
        comment(f"BOOTING AGAIN, as this failed: {test.id()}\n{details}")
    return unittest.TestSuite(tests).run(TapResult())


def main(path, *names):
    path = pathlib.Path(path)
    sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loader = unittest.defaultTestLoader
    suite = (loader.loadTestsFromNames(names, module) if names
             else loader.loadTestsFromModule(module))
    verdicts = []
    for _, tests in itertools.groupby(each_test(suite), type):
        for verdict, name, details in run_class(list(tests)).reports:
            verdicts.append(verdict)
            print(f"{verdict} {len(verdicts)} - {name}")
            comment(details)
        sys.stdout.flush()
    print(f"1..{len(verdicts)}")
    return 0 if set(verdicts) == {"ok"} else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
