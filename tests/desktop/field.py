"""A Tk window with a text field. Each line on standard input is a command, answered by the text as JSON."""

import json
import sys
import time
import tkinter

root = tkinter.Tk()
field = tkinter.Text(root, width=60, height=8)
field.pack()
seen = {"keys": [], "changed_at": None}


def on_key(event):
    seen["keys"].append(event.keysym)
    if event.char.strip():
        seen["changed_at"] = time.monotonic()


def on_command(*_):
    command = sys.stdin.readline().strip()
    if not command:
        return root.destroy()
    if command == "focus":
        field.focus_force()
    elif command == "clear":
        field.delete("1.0", "end")
    elif command == "lock":
        field.grab_set_global()
    elif command == "unlock":
        field.grab_release()
    elif command == "copy":
        root.clipboard_clear()
        root.clipboard_append("plain")
        root.clipboard_append("<b>rich</b>", type="text/html")
    root.update()
    print(json.dumps({"text": field.get("1.0", "end-1c"), **seen}), flush=True)
    if command == "stall":
        time.sleep(0.8)


field.bind("<KeyPress>", on_key)
root.wait_visibility()
root.tk.createfilehandler(sys.stdin, tkinter.READABLE, on_command)
root.mainloop()
