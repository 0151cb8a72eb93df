# SPDX-License-Identifier: GPL-3.0-or-later
# Blender declares properties by annotations that are no types.
# mypy: disable-error-code="valid-type"
"""The buttons. Each can also be called from a script, as `bpy.ops.slake.bake()` is."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper

import slake

from . import playback
from .job import Job
from .shot import Shot

# How often a running bake is looked after, in s.
_TICK = 0.05
# The events that turn the view. Any other could edit or undo what the bake holds on to.
_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}

running: Job | None = None


def abandon_bake() -> None:
    """Ends the running bake, if there is one."""
    global running
    if running:
        running.abandon()
    running = None


def _fail(operator: bpy.types.Operator, error: slake.Error, shot: Shot | None) -> set[str]:
    operator.report({"ERROR"}, shot.explain(str(error)) if shot else str(error))
    return {"CANCELLED"}


def _succeed(operator: bpy.types.Operator, shot: Shot, message: str) -> set[str]:
    operator.report({"INFO"}, message)
    for warning in shot.warnings:
        operator.report({"WARNING"}, shot.explain(warning))
    return {"FINISHED"}


def _can_read_shot(context: bpy.types.Context) -> bool:
    return running is None and context.mode == "OBJECT"


class SLAKE_OT_bake(bpy.types.Operator):
    """Simulate the marked objects over the frame range, and put the result on the timeline. Esc cancels"""

    bl_idname = "slake.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _can_read_shot(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        """From a script, it returns when it is done."""
        try:
            outcome = self._start(context)
            while outcome == {"RUNNING_MODAL"}:
                outcome = self._advance()
            return outcome
        finally:
            abandon_bake()

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if (outcome := self._start(context)) == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
            context.window_manager.modal_handler_add(self)
        return outcome

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if running and event.type == "ESC":
            running.cancel()
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type in _NAVIGATION else "RUNNING_MODAL"}
        outcome = {"CANCELLED"}
        try:
            outcome = self._advance()
        finally:
            if running and outcome == {"RUNNING_MODAL"}:
                _show_status(context, f"Slake: {running.status} ({running.share:.0%}). Esc cancels.")
            else:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender calls this too, when it quits or opens another file."""
        abandon_bake()
        context.window_manager.event_timer_remove(self._timer)
        _show_status(context, None)

    def _start(self, context: bpy.types.Context) -> set[str]:
        global running
        try:
            running = Job(Shot(context.scene, context.view_layer))
        except slake.Error as error:
            return _fail(self, error, None)
        return {"RUNNING_MODAL"}

    def _advance(self) -> set[str]:
        if (job := running) is None:
            return {"CANCELLED"}
        try:
            if job.advance():
                return {"RUNNING_MODAL"}
        except slake.Error as error:
            return _fail(self, error, job.shot)
        if job.is_complete:
            return _succeed(self, job.shot, f"Baked frames {job.shot.frames[0]} to {job.shot.frames[-1]}")
        self.report({"INFO"}, "The bake was cancelled")
        return {"CANCELLED"}


def _show_status(context: bpy.types.Context, text: str | None) -> None:
    if context.workspace:
        context.workspace.status_text_set(text)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


class SLAKE_OT_remove_bake(bpy.types.Operator):
    """Delete the baked objects, and show the originals again. The cache's files stay"""

    bl_idname = "slake.remove_bake"
    bl_label = "Remove Bake"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return running is None and bool(playback.results(context.scene))

    def execute(self, context: bpy.types.Context) -> set[str]:
        playback.remove(playback.results(context.scene))
        return {"FINISHED"}


class SLAKE_OT_export(bpy.types.Operator, ExportHelper):
    """Write the shot as a scene file for `slake run`, with its meshes in a folder beside it"""

    bl_idname = "slake.export"
    bl_label = "Export Scene"
    filename_ext = ".toml"
    filter_glob: bpy.props.StringProperty(default="*.toml", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _can_read_shot(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        shot, path = None, Path(bpy.path.abspath(self.filepath))
        try:
            shot = Shot(context.scene, context.view_layer)
            for _ in shot.walk():
                pass
            shot.write(path)
        except slake.Error as error:
            return _fail(self, error, shot)
        return _succeed(self, shot, f"Wrote {path}")


class SLAKE_OT_add_value(bpy.types.Operator):
    """Set a number in place of the preset's, or paint it with a vertex group"""

    bl_idname = "slake.add_value"
    bl_label = "Add Value"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.object.slake.material_values.add()
        return {"FINISHED"}


class SLAKE_OT_remove_value(bpy.types.Operator):
    """Go back to the preset's number"""

    bl_idname = "slake.remove_value"
    bl_label = "Remove Value"
    bl_options = {"UNDO", "INTERNAL"}
    index: bpy.props.IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.object.slake.material_values.remove(self.index)
        return {"FINISHED"}


CLASSES = (SLAKE_OT_bake, SLAKE_OT_remove_bake, SLAKE_OT_export, SLAKE_OT_add_value, SLAKE_OT_remove_value)
