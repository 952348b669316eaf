#include "services/cli/command_line.hpp"

int main(int count, char** words) { return wakeline::run_command_line(count, words); }
