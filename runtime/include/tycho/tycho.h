/* Tycho's C API. core.h states the conventions that every function follows. */
#ifndef TYCHO_TYCHO_H
#define TYCHO_TYCHO_H

#include "tycho/core.h"

#include "tycho/algebra.h"
#include "tycho/binning.h"
#include "tycho/compute.h"
#include "tycho/external.h"
#include "tycho/indexing.h"
#include "tycho/io.h"
#include "tycho/random.h"
#include "tycho/statistics.h"

#endif
