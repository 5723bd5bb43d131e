"""Kibana's import API, as its documentation and source describe it."""

import json
import re
import threading
import uuid
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

ROUTE = re.compile(r"/base(/s/(?P<space>[^/]+))?/api/saved_objects/_import(\?overwrite=(?P<overwrite>true|false))?")


class MockKibana(HTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/base"
        self.spaces = {"default": {}, "legal": {}}
        self.login = None
        self.xsrf = "kbn-xsrf"
        self.canned = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def load(self, objects, space, overwrite):
        here = self.spaces[space]
        known = {*here, *((item["type"], item["id"]) for item in objects)}
        errors, successes = [], []
        for item in objects:
            name = {"type": item["type"], "id": item["id"]}
            if any((link["type"], link["id"]) not in known for link in item["references"]):
                errors.append({**name, "error": {"type": "missing_references"}})
            elif (item["type"], item["id"]) in here and not overwrite:
                errors.append({**name, "error": {"type": "conflict"}})
            else:
                successes.append(name)
        # Nothing is written while an error is left to resolve, and an id that another space has is replaced.
        elsewhere = {key for other in self.spaces.values() if other is not here for key in other}
        for item in [] if errors else objects:
            key = (item["type"], item["id"])
            here[(item["type"], str(uuid.uuid4())) if key in elsewhere else key] = item
        answer = {"success": not errors, "successCount": len(successes), "successResults": successes, "errors": errors}
        return {name: value for name, value in answer.items() if value != []}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, body, headers = self.answer(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def answer(self, body):
        kibana, route = self.server, ROUTE.fullmatch(self.path)
        if kibana.canned:
            return kibana.canned
        if self.headers["authorization"] != kibana.login:
            return 401, {"statusCode": 401, "message": "Unauthorized"}, {}
        if not route or (route["space"] or "default") not in kibana.spaces:
            return 404, {"statusCode": 404, "message": "Not Found"}, {}
        if kibana.xsrf not in self.headers:
            return 400, {"statusCode": 400, "message": f"Request must contain a {kibana.xsrf} header."}, {}
        [part] = message_from_bytes(f"content-type: {self.headers['content-type']}\n\n".encode() + body).get_payload()
        if part.get_param("name", header="content-disposition") != "file" or not part.get_filename().endswith(
            ".ndjson"
        ):
            return 400, {"statusCode": 400, "message": "Invalid file extension"}, {}
        objects = [json.loads(line) for line in part.get_payload().splitlines()]
        return 200, kibana.load(objects, route["space"] or "default", route["overwrite"] == "true"), {}

    def log_message(self, *_):
        pass
