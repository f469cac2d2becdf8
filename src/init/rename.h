// Lets a workload rename a folder that came with the workspace. An overlay answers EXDEV to that,
// so init first rebuilds the folder in the upper layer. Init has only the workload's own rights:
// nothing here is a decision about access, so it does no harm that the paths can change under it.
#pragma once

void rename_listen(int listener);
// Answers one waiting notification.
void rename_serve(int listener);
