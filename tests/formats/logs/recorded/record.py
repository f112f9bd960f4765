"""record.py NGINX APACHE MODULES: has the real servers write the logs in this folder.

Each listens on a free port of 127.0.0.1 while it gets `REQUESTS`. MODULES is Apache's folder of those."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FOLDER = Path(__file__).parent.resolve()
# The target, the agent and X-Forwarded-For.
REQUESTS = [
    ("/tea", "curl/8", None),
    ("/tea?cups=2", None, "unknown, 192.0.2.7"),
    ("/", 'say "hi" now', "unknown"),
    ("/tea-", "C:\\x41\\\\tea\\", "192.0.2.8, 192.0.2.9"),
    ("/tea?cups=-", "caf\u00e9", None),
]
_NGINX = (
    '\'$http_x_forwarded_for|$time_iso8601 $request_method "$uri$is_args$args" $status $https'
    ' $upstream_response_time "$http_referer" "$http_user_agent"\''
)
DIRECTIVES = {
    **{f"nginx_{it}": f"log_format {it} escape={it} {_NGINX};" for it in ("default", "json", "none")},
    "apache": r'LogFormat "%{X-Forwarded-For}i|%t %m %U %q %>s \"%{Referer}i\" \"%{User-Agent}i\"" own',
}


def serve(command, config, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    Path(folder, "server.conf").write_text(config.replace("ADDRESS", f"127.0.0.1:{address[1]}"))
    with subprocess.Popen([*command, f"{folder}/server.conf"]) as server:
        try:
            time.sleep(1)
            for target, agent, forwarded in REQUESTS:
                headers = {"User-Agent": agent, "X-Forwarded-For": forwarded}
                lines = [f"GET {target} HTTP/1.0", *(f"{name}: {it}" for name, it in headers.items() if it)]
                with socket.create_connection(address) as client:
                    client.sendall("\r\n".join([*lines, "", ""]).encode())
                    client.makefile("rb").read()
            time.sleep(0.5)
        finally:
            server.terminate()


def main(nginx, apache, modules):
    for name in DIRECTIVES:
        (FOLDER / f"{name}.log").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        logs = (
            f"{DIRECTIVES[f'nginx_{it}']} access_log {FOLDER}/nginx_{it}.log {it};"
            for it in ("default", "json", "none")
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        config = f"""daemon off; master_process off; pid {folder}/pid; events {{}}
            http {{ {" ".join(f"{kind}_temp_path {folder};" for kind in kinds)} {" ".join(logs)}
                server {{ listen ADDRESS; return 404; }} }}"""
        serve([nginx, "-e", f"{folder}/errors", "-c"], config, folder)
        config = f"""ServerRoot {folder}
            LoadModule mpm_prefork_module {modules}/mod_mpm_prefork.so
            LoadModule authz_core_module {modules}/mod_authz_core.so
            ServerName localhost
            User nobody
            Group nogroup
            Listen ADDRESS
            PidFile pid
            ErrorLog errors
            DocumentRoot {folder}
            {DIRECTIVES["apache"]}
            CustomLog {FOLDER}/apache.log own"""
        serve([apache, "-X", "-f"], config, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
