"""Runs a command in a network with one web server and one name server, then prints the names asked.

usage: unshare -nm python3 own_network.py FOLDER UID COMMAND...
"""

import socket
import subprocess
import sys
import threading

ANSWERS = {
    ("api.test", 1): socket.inet_pton(socket.AF_INET, "192.0.2.7"),
    ("six.test", 28): socket.inet_pton(socket.AF_INET6, "2001:db8::7"),
}
asked = set()


def serve_names(server):
    while True:
        query, client = server.recvfrom(512)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        name, kind = ".".join(labels), query[at + 2]
        asked.add(name)
        address = ANSWERS.get((name, kind), b"")
        reply = query[:2] + bytes([0x85, 0x80, 0, 1, 0, bool(address), 0, 0, 0, 0])
        record = bytes([0xC0, 12, 0, kind, 0, 1, 0, 0, 0, 60, 0, len(address)]) + address
        server.sendto(reply + query[12 : at + 5] + (record if address else b""), client)


def serve_web(server):
    while True:
        with server.accept()[0] as peer:
            peer.recv(65536)
            peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def main(folder, uid, *command):
    set_up = f"""
        ip link set lo up
        for last in 7 8 53; do ip address add 192.0.2.$last dev lo; done
        ip address add 2001:db8::7 dev lo nodad
        mount --bind {folder}/resolv.conf /etc/resolv.conf
        mount --bind {folder}/nsswitch.conf /etc/nsswitch.conf
    """
    subprocess.run(["sh", "-ec", set_up], check=True)
    names = socket.socket(type=socket.SOCK_DGRAM)
    names.bind(("192.0.2.53", 53))
    web = socket.create_server(("::", 80), family=socket.AF_INET6, dualstack_ipv6=True)
    for serve, server in ((serve_names, names), (serve_web, web)):
        threading.Thread(target=serve, args=[server], daemon=True).start()
    subprocess.run(command, user=int(uid), group=int(uid), extra_groups=[], check=False)
    print(*sorted(asked))


if __name__ == "__main__":
    main(*sys.argv[1:])
