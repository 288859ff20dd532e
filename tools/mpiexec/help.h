/* The options that print something and exit. */
#pragma once

#include "option_values.h"

option_action print_help, print_all_help, print_help_as, print_version, print_prterun;
