// An empty substitute for the header that LeetGPU submissions include but do not provide.
#pragma once
