// Sound hardware for a device that is a process: it hears standard input, and plays into a file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "esphome/components/media_player/media_player.h"
#include "esphome/components/microphone/microphone.h"
#include "esphome/components/speaker/speaker.h"
#include "esphome/core/component.h"
#include "esphome/core/hal.h"

namespace esphome::pipes {

class Microphone : public microphone::Microphone, public Component {
 public:
  void setup() override { fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK); }
  void start() override { state_ = microphone::STATE_RUNNING; }
  void stop() override { state_ = microphone::STATE_STOPPED; }
  void loop() override {
    std::vector<uint8_t> frame(1024);
    while (read(STDIN_FILENO, frame.data(), frame.size()) > 0)
      if (is_running())
        data_callbacks_.call(frame);
  }
};

class Speaker : public speaker::Speaker, public Component {
 public:
  void start() override {}
  void stop() override {}
  bool has_buffered_data() const override { return millis() < drained_at_; }
  size_t play(const uint8_t *data, size_t length) override {
    // With no buffer to speak of, so that a hub that sends too fast overflows the assistant's.
    if (drained_at_ > millis() + 64)
      return 0;
    length = std::min<size_t>(length, 1024);
    drained_at_ = std::max(drained_at_, millis()) + length / 32;
    return write(file_, data, length);
  }

 protected:
  int file_ = open("speaker.raw", O_WRONLY | O_CREAT | O_APPEND, 0600);
  uint32_t drained_at_ = 0;
};

// The test plays what is at the URL, and then stops the player.
class Player : public media_player::MediaPlayer, public Component {
 public:
  std::string url;

  media_player::MediaPlayerTraits get_traits() override {
    media_player::MediaPlayerTraits traits;
    traits.get_supported_formats().push_back(
        {"flac", 48000, 1, media_player::MediaPlayerFormatPurpose::PURPOSE_ANNOUNCEMENT, 2});
    return traits;
  }

 protected:
  void control(const media_player::MediaPlayerCall &call) override {
    url = call.get_media_url().value_or("");
    state = url.empty() ? media_player::MEDIA_PLAYER_STATE_IDLE : media_player::MEDIA_PLAYER_STATE_ANNOUNCING;
    publish_state();
  }
};

}  // namespace esphome::pipes
