"""Lays a resolved Compose configuration out as network namespaces, with one bridge for each network.

The bridges are in a namespace of their own, so the machine's network is never touched."""

import subprocess
from pathlib import Path


def hold():
    """A process that keeps a new network and mount namespace alive until its stdin closes."""
    command = ["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert holder.stdout.readline(), "this machine does not allow namespaces"
    return holder


class Layout:
    def __init__(self, config, folder):
        self.config, self.services = config, config["services"]
        self.holders = {name: hold() for name in ["switch", *self.services]}
        self.addresses = {
            (name, network): f"10.77.{list(config['networks']).index(network)}.{number + 2}"
            for number, (name, service) in enumerate(self.services.items())
            for network in service["networks"]
        }
        for network in config["networks"]:
            self.shell("switch", f"ip link add b-{network} type bridge && ip link set b-{network} up")
        for number, ((name, network), address) in enumerate(self.addresses.items()):
            peer = f"peer name e{number} netns {self.holders[name].pid}"
            self.shell(
                "switch", f"ip link add v{number} type veth {peer} && ip link set v{number} master b-{network} up"
            )
            self.shell(name, f"ip address add {address}/24 dev e{number} && ip link set e{number} up")
        for name in self.services:
            self.furnish(name, folder / f"{name}.hosts")

    def furnish(self, name, hosts):
        """Gives a service the names that Docker's DNS would, and its secrets."""
        service, lines = self.services[name], ["127.0.0.1 localhost"]
        for (other, network), address in self.addresses.items():
            if network in service["networks"]:
                aliases = (self.services[other]["networks"][network] or {}).get("aliases", [])
                lines.append(" ".join([address, other, *aliases]))
        hosts.write_text("\n".join(lines) + "\n")
        self.shell(name, f"ip link set lo up && mount --bind {hosts} /etc/hosts")
        self.shell(name, "mount -t tmpfs none /run && mkdir /run/secrets")
        for secret in service.get("secrets", []):
            source = self.config["secrets"][secret["source"]]["file"]
            self.shell(name, f"install -m 444 {source} /run/secrets/{Path(secret['target']).name}")

    def inside(self, name, *command, folder="/"):
        target = ["--target", str(self.holders[name].pid), "--net", "--mount"]
        return ["/usr/bin/env", "nsenter", *target, "env", "--chdir", str(folder), *map(str, command)]

    def shell(self, name, script):
        subprocess.run(self.inside(name, "sh", "-c", script), check=True)

    def close(self):
        for holder in self.holders.values():
            holder.communicate()
