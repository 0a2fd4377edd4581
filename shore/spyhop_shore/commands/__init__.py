"""`spyhop shore`. Each command imports what it needs when it is called, so that --help is quick."""

from cyclopts import App, Group, Parameter

from spyhop_shore.commands import archive, buoys, running, users

app = App(
    help="Receive buoys' reports, validate and archive them, and warn ferries.",
    default_parameter=Parameter(negative=()),
)
for title, commands in {
    "Running": (running.init, running.serve, running.status, running.certify),
    "Buoys": (buoys.enrol, buoys.revoke, buoys.command),
    "Users": (users.enrol_user, users.revoke_user),
    "Archive": (archive.export, archive.backup, archive.restore),
}.items():
    group = Group.create_ordered(title)
    for place, command in enumerate(commands):
        app.command(command, group=group, sort_key=place)
