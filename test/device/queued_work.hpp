#pragma once

/// Leaves work queued on static arrays, of which one was made before the driver started.
extern "C" void leave_work_queued();
