#pragma once

/// Leaves work queued on static arrays, of which one was made before the driver started.
void leave_work_queued();
