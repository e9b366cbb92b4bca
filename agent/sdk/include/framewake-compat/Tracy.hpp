/* Tracy's header under its older path. */
#pragma once
#include "tracy/Tracy.hpp"
