"""A GTK form. Each line on standard input may name a field to focus, and is answered by both texts as JSON."""

import json
import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

window, box = Gtk.Window(title=sys.argv[1]), Gtk.Box()
fields = {"name": Gtk.Entry(), "password": Gtk.Entry(visibility=False)}
for field in fields.values():
    box.add(field)
window.add(box)
window.show_all()


def on_command(*_):
    command = sys.stdin.readline().strip()
    if not command:
        return Gtk.main_quit()
    if command in fields:
        fields[command].grab_focus_without_selecting()
    print(json.dumps({name: field.get_text() for name, field in fields.items()}), flush=True)
    return True


GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, on_command)
Gtk.main()
