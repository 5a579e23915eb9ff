// The studies. Each throws CannotMeasure if the machine will not give what it needs.
#pragma once

#include "sim/commands/study/result/result.h"

namespace zonesim {

StudyResult study_one_slot(const StudyOptions& options);
StudyResult study_half_flush(const StudyOptions& options);
StudyResult study_bulk_inline(const StudyOptions& options);
StudyResult study_aligned_heap(const StudyOptions& options);

}  // namespace zonesim
