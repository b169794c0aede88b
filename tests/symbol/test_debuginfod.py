"""Debug files from a server that the test runs on loopback."""

import http.server
import pathlib
import re
import subprocess
import threading

import harness
import kinds
import terminal

SAMPLE = ("-S", "-e", "cpu-clock:u")


class Server(http.server.ThreadingHTTPServer):
    """Serves one debug file, once it is released."""

    def __init__(self, build_id, content):
        super().__init__(("127.0.0.1", 0), Handler)
        self.wanted, self.content = f"/buildid/{build_id}/debuginfo", content
        self.asked, self.released = threading.Event(), threading.Event()

    def handle_error(self, *_):
        """A client that has given up is no fault."""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != self.server.wanted:
            return self.send_error(404)
        self.server.asked.set()
        self.server.released.wait()
        self.send_response(200)
        self.send_header("Content-Length", len(self.server.content))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@harness.needs_own_events
@harness.needs_program("gcc")
@harness.needs_library("DEBUGINFOD", "libdebuginfod")
class Fetching(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch()
        cls.kinds = kinds.Kinds(cls.directory)
        cls.program = cls.directory / "stripped"
        cls.build_id = re.search(r"Build ID: (\w+)", cls.kinds.tool("readelf", "-n", "stripped"))[1]

    def serve(self, name="debuglink.debug", held=False):
        server = Server(self.build_id, (self.directory / name).read_bytes())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for step in server.server_close, server.shutdown, server.released.set:
            self.addCleanup(step)
        if not held:
            server.released.set()
        self.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                    "DEBUGINFOD_CACHE_PATH": str(self.scratch()), "no_proxy": "127.0.0.1"}
        return server

    def record(self, **env):
        return harness.record(*SAMPLE, "--", self.program, 4000000, 10, env={**self.env, **env})

    def hottest(self, recording):
        return recording.totals("symbol")[0]["symbol"]

    def test_names_come_from_the_server_and_only_when_it_is_set(self):
        server = self.serve()
        self.assertRegex(self.hottest(self.record(DEBUGINFOD_URLS="")), "^0x")
        self.assertFalse(server.asked.is_set())
        recording = self.record()
        self.assertEqual(self.hottest(recording), "hot_function")
        self.assertNotIn("debuginfod_failed", recording.notes)

    def test_a_file_of_another_build_is_ignored(self):
        server = self.serve("cxx")
        self.assertRegex(self.hottest(self.record()), "^0x")
        self.assertTrue(server.asked.is_set())

    def test_a_silent_server_is_given_up_with_a_note(self):
        self.serve(held=True)
        recording = self.record(DEBUGINFOD_TIMEOUT="1")
        self.assertRegex(self.hottest(recording), "^0x")
        self.assertIn("DEBUGINFOD_URLS", recording.notes["debuginfod_failed"])

    def test_a_signal_ends_the_wait_for_the_server(self):
        server = self.serve(held=True)
        process = self.spawn_ready(self.program, 4000000, 0)
        pmtop = self.spawn(harness.PMTOP, *SAMPLE, "-p", process.pid, "-d", 0.1, "-j", "--summary",
                           env=harness.environment(**self.env, DEBUGINFOD_TIMEOUT="600"),
                           stdout=subprocess.PIPE, encoding="utf-8")
        harness.eventually(server.asked.is_set, "a request")
        pmtop.terminate()
        recording = harness.Recording(pmtop.communicate(timeout=harness.PATIENCE_SECONDS)[0])
        self.assertRegex(self.hottest(recording), "^0x")
        self.assertIn("debuginfod_failed", recording.notes)

    @terminal.needs_tmux
    def test_keys_work_while_the_server_is_awaited(self):
        server = self.serve(held=True)
        process = self.spawn_ready(self.program, 4000000, 0)
        with terminal.Terminal(harness.PMTOP, *SAMPLE, "-p", process.pid, "-d", 0.1,
                               env={**self.env, "DEBUGINFOD_TIMEOUT": "600"}) as screen:
            harness.eventually(server.asked.is_set, "a request")
            self.assertNotIn("libcurl", pathlib.Path(f"/proc/{screen.pid}/maps").read_text())
            screen.press("/", "h", "o", "t", "_")
            screen.wait_for("hot_")
            screen.press("Enter")
            server.released.set()
            screen.wait_for("hot_function")
